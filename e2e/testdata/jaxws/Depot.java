package depot;

import java.math.BigDecimal;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import javax.activation.DataHandler;
import javax.annotation.Resource;
import javax.jws.*;
import javax.xml.bind.annotation.*;
import javax.xml.ws.*;
import javax.xml.ws.handler.MessageContext;
import javax.xml.ws.soap.Addressing;
import javax.xml.ws.soap.MTOM;

/** A JAX-WS service, at /v11 in SOAP 1.1 and at /v12 in SOAP 1.2. Its argument is the port. */
@WebService(targetNamespace = "urn:depot")
@XmlSeeAlso({Depot.Bolt.class, Depot.Cable.class})
@MTOM
@Addressing(required = true)
public class Depot {
    @XmlType(namespace = "urn:depot:parts")
    public abstract static class Part {
        @XmlElement(namespace = "urn:depot:parts", required = true) public String name;
        @XmlAttribute public Integer shelf;
    }

    @XmlType(namespace = "urn:depot:parts")
    public static class Bolt extends Part {
        @XmlElement(namespace = "urn:depot:parts") public boolean metric;
        @XmlElement(namespace = "urn:depot:parts") public List<Integer> size = new ArrayList<>();
    }

    @XmlType(namespace = "urn:depot:electric")
    public static class Cable extends Part {
        @XmlElement(namespace = "urn:depot:electric") public BigDecimal length;
        @XmlElement(namespace = "urn:depot:electric") @XmlList public List<String> colours;
    }

    public static class Parcel {
        @XmlAttachmentRef public DataHandler content;
    }

    private static final Set<String> notes = ConcurrentHashMap.newKeySet();

    @Resource WebServiceContext context;

    /** Gives the parts back in reverse, and a ticket in a header. */
    @WebResult(name = "reversed", targetNamespace = "urn:depot")
    public List<Part> reverse(@WebParam(name = "part", targetNamespace = "urn:depot") List<Part> parts,
            @WebParam(name = "ticket", targetNamespace = "urn:depot", header = true, mode = WebParam.Mode.OUT) Holder<String> ticket) {
        ticket.value = "T-" + parts.size();
        Collections.reverse(parts);
        return parts;
    }

    /** Gives any value back, after the name of its class. */
    @WebResult(name = "seen", targetNamespace = "urn:depot")
    public List<Object> inspect(@WebParam(name = "value", targetNamespace = "urn:depot") Object value) {
        return List.of(value.getClass().getSimpleName(), value);
    }

    /** Gives the bytes back with each bit flipped, if they have come as an attachment. */
    @WebResult(name = "inverted", targetNamespace = "urn:depot")
    public byte[] invert(@WebParam(name = "scan", targetNamespace = "urn:depot") byte[] scan) {
        Map<?, ?> attachments = (Map<?, ?>) context.getMessageContext().get(MessageContext.INBOUND_MESSAGE_ATTACHMENTS);
        if (attachments.isEmpty()) {
            throw new WebServiceException("the scan did not come as an attachment");
        }
        for (int i = 0; i < scan.length; i++) {
            scan[i] ^= 0xff;
        }
        return scan;
    }

    /** Gives a swaRef back. */
    public Parcel forward(@WebParam(name = "parcel") Parcel parcel) {
        return parcel;
    }

    @Oneway
    public void note(@WebParam(name = "text") String text) {
        notes.add(text);
    }

    public int countNotes() {
        return notes.size();
    }

    public static void main(String[] arguments) {
        for (String version : List.of("11", "12")) {
            String binding = version.equals("11") ? "http://schemas.xmlsoap.org/wsdl/soap/http" : "http://www.w3.org/2003/05/soap/bindings/HTTP/";
            Endpoint endpoint = Endpoint.create(binding, new Depot());
            endpoint.setExecutor(Executors.newFixedThreadPool(8));
            endpoint.publish("http://127.0.0.1:" + arguments[0] + "/v" + version);
        }
    }
}

package ledger;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.Executors;
import javax.jws.*;
import javax.jws.soap.SOAPBinding;
import javax.xml.bind.annotation.*;
import javax.xml.ws.*;
import javax.xml.ws.soap.Addressing;

/**
 * The service that is taken over: at /v11 in SOAP 1.1 and at /v12 in SOAP 1.2, with Rates at /rates. Its argument is the port.
 * Each operation has an action, since in SOAP 1.2 zeep sends "None" for an empty one, which JAX-WS refuses.
 */
@WebService(targetNamespace = "urn:ledger")
@Addressing
public class Ledger {
    @XmlType(namespace = "urn:ledger:types", propOrder = {"owner", "balance", "tag", "closed"})
    public static class Account {
        @XmlAttribute(required = true) public long id;
        @XmlElement(namespace = "urn:ledger:types", required = true) public String owner;
        @XmlElement(namespace = "urn:ledger:types", required = true) public BigDecimal balance;
        @XmlElement(namespace = "urn:ledger:types") public List<String> tag = new ArrayList<>();
        @XmlElement(namespace = "urn:ledger:types", required = true, nillable = true) public String closed;
    }

    @XmlType(namespace = "urn:ledger:types")
    public static class Posting {
        @XmlElement(namespace = "urn:ledger:types", required = true) public BigDecimal amount;
    }

    public static class Probe {
        @XmlElement(required = true) public String text;
    }

    public static class Missing {
        public long id;
    }

    /** Its element has another name than the fault. */
    @WebFault(name = "missing", targetNamespace = "urn:ledger")
    public static class NoSuchAccount extends Exception {
        private final Missing info;

        public NoSuchAccount(String message, Missing info) {
            super(message);
            this.info = info;
        }

        public Missing getFaultInfo() {
            return info;
        }
    }

    @WebResult(name = "account")
    @WebMethod(action = "urn:ledger:getAccount")
    public Account getAccount(@WebParam(name = "id") long id,
            @WebParam(name = "tenant", targetNamespace = "urn:ledger", header = true) String tenant,
            @WebParam(name = "served", targetNamespace = "urn:ledger", header = true, mode = WebParam.Mode.OUT) Holder<String> served)
            throws NoSuchAccount {
        if (id > 100) {
            Missing missing = new Missing();
            missing.id = id;
            throw new NoSuchAccount(tenant + " has no account " + id, missing);
        }
        served.value = tenant + "/" + id;
        Account account = new Account();
        account.id = id;
        account.owner = "M\u00fcller & <Sons>";
        account.balance = new BigDecimal("12.50");
        account.tag = List.of("old", "gold");
        return account;
    }

    @WebResult(name = "total")
    @WebMethod(action = "urn:ledger:post")
    public BigDecimal post(@WebParam(name = "posting") List<Posting> postings) {
        return postings.stream().map(p -> p.amount).reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    @WebResult(name = "file")
    @WebMethod(action = "urn:ledger:statement")
    public byte[] statement(@WebParam(name = "id") long id) {
        return ("statement " + id).getBytes(StandardCharsets.UTF_8);
    }

    @SOAPBinding(parameterStyle = SOAPBinding.ParameterStyle.BARE)
    @WebResult(name = "pong", targetNamespace = "urn:ledger")
    @WebMethod(action = "urn:ledger:ping")
    public String ping(@WebParam(name = "probe", targetNamespace = "urn:ledger") Probe probe) {
        return probe.text + "!";
    }

    @Oneway
    @WebMethod(action = "urn:ledger:note")
    public void note(@WebParam(name = "text") String text) {}

    @WebService(name = "Rates", serviceName = "RatesService", portName = "RatesPort", targetNamespace = "urn:rates")
    @SOAPBinding(style = SOAPBinding.Style.RPC)
    public static class Rates {
        @WebResult(name = "cents")
        public int convert(@WebParam(name = "amount") int amount, @WebParam(name = "currency") String currency) {
            return amount * currency.length();
        }
    }

    public static void main(String[] arguments) {
        String address = "http://127.0.0.1:" + arguments[0];
        publish(Endpoint.create(new Rates()), address + "/rates");
        publish(Endpoint.create(new Ledger()), address + "/v11");
        publish(Endpoint.create("http://www.w3.org/2003/05/soap/bindings/HTTP/", new Ledger()), address + "/v12");
    }

    private static void publish(Endpoint endpoint, String address) {
        endpoint.setExecutor(Executors.newFixedThreadPool(8));
        endpoint.publish(address);
    }
}

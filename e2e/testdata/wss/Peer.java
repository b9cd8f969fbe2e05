import com.sun.net.httpserver.HttpServer;
import java.io.*;
import java.net.*;
import java.net.http.*;
import java.nio.file.*;
import java.security.*;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.*;
import java.util.concurrent.*;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.apache.ws.security.*;
import org.apache.ws.security.components.crypto.Merlin;
import org.apache.ws.security.message.*;
import org.w3c.dom.*;

/**
 * A peer that signs and verifies with WSS4J, which holds messages to the Basic Security Profile.
 * Its arguments are "serve PORT" or "call URL", and then the files of its key, its certificate and the one that it trusts.
 */
public class Peer {
    static final String PASSWORD = "s3cret-word";
    static final int[] REFERENCES = {
        WSConstants.BST_DIRECT_REFERENCE, WSConstants.ISSUER_SERIAL, WSConstants.THUMBPRINT_IDENTIFIER, WSConstants.SKI_KEY_IDENTIFIER,
    };
    static final Merlin crypto = new Merlin();

    public static void main(String[] arguments) throws Exception {
        WSSConfig.init();
        loadKeys(arguments[2], arguments[3], arguments[4]);
        ExecutorService threads = Executors.newFixedThreadPool(8);
        if (arguments[0].equals("serve")) {
            serve(Integer.parseInt(arguments[1]), threads);
            return;
        }
        List<Future<String>> calls = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            int number = i;
            calls.add(threads.submit(() -> call(arguments[1], number)));
        }
        threads.shutdown();
        for (Future<String> call : calls) {
            System.out.println(call.get());
        }
    }

    static void loadKeys(String key, String own, String trusted) throws Exception {
        byte[] der = Base64.getMimeDecoder().decode(Files.readString(Path.of(key)).replaceAll("-----.*-----", ""));
        CertificateFactory certificates = CertificateFactory.getInstance("X.509");
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("own", KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(der)), PASSWORD.toCharArray(),
                new Certificate[] {certificates.generateCertificate(new FileInputStream(own))});
        store.setCertificateEntry("trusted", certificates.generateCertificate(new FileInputStream(trusted)));
        crypto.setKeyStore(store);
    }

    /** Answers with the names of what was signed, after the text that it is sent. */
    static void serve(int port, Executor threads) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 64);
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            try (exchange) {
                Document request = parse(exchange.getRequestBody().readAllBytes());
                byte[] reply = signed("echoResponse", textOf(request) + " " + verify(request), REFERENCES[0]);
                exchange.getResponseHeaders().set("Content-Type", "text/xml");
                exchange.sendResponseHeaders(200, reply.length);
                exchange.getResponseBody().write(reply);
            } catch (Exception e) {
                e.printStackTrace();
            }
        });
        server.start();
    }

    static String call(String url, int number) throws Exception {
        byte[] body = signed("echo", number + "\r<&>", REFERENCES[number % REFERENCES.length]);
        HttpRequest request = HttpRequest.newBuilder(URI.create(url)).header("Content-Type", "text/xml").POST(HttpRequest.BodyPublishers.ofByteArray(body)).build();
        HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        Document reply = parse(client.send(request, HttpResponse.BodyHandlers.ofByteArray()).body());
        return verify(reply) + " " + textOf(reply).replace("\r", "CR");
    }

    /** Its Envelope has a prefix that only a value uses, which WSS4J lists in InclusiveNamespaces. */
    static byte[] signed(String element, String text, int reference) throws Exception {
        Document message = parse(("<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/' xmlns:xs='http://www.w3.org/2001/XMLSchema'>"
                + "<s:Body><" + element + " xmlns='urn:echo'><!-- unsigned -->"
                + "<text xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:type='xs:string'/></" + element + "></s:Body></s:Envelope>").getBytes());
        message.getElementsByTagNameNS("urn:echo", "text").item(0).setTextContent(text);
        WSSecHeader header = new WSSecHeader();
        header.insertSecurityHeader(message);
        new WSSecTimestamp().build(message, header);

        WSSecSignature signature = new WSSecSignature();
        signature.setUserInfo("own", PASSWORD);
        signature.setKeyIdentifierType(reference);
        signature.setSignatureAlgorithm("http://www.w3.org/2001/04/xmldsig-more#rsa-sha256");
        signature.setDigestAlgo("http://www.w3.org/2001/04/xmlenc#sha256");
        signature.setParts(List.of(new WSEncryptionPart("Body", WSConstants.URI_SOAP11_ENV, ""), new WSEncryptionPart("Timestamp", WSConstants.WSU_NS, "")));
        signature.build(message, crypto, header);

        ByteArrayOutputStream out = new ByteArrayOutputStream();
        TransformerFactory.newDefaultInstance().newTransformer().transform(new DOMSource(message), new StreamResult(out));
        return out.toByteArray();
    }

    static Set<String> verify(Document message) throws Exception {
        Set<String> names = new TreeSet<>();
        for (WSSecurityEngineResult result : new WSSecurityEngine().processSecurityHeader(message, null,
                callbacks -> ((WSPasswordCallback) callbacks[0]).setPassword(PASSWORD), crypto)) {
            for (Object signed : (List<?>) result.getOrDefault(WSSecurityEngineResult.TAG_DATA_REF_URIS, List.of())) {
                names.add(((WSDataRef) signed).getName().getLocalPart());
            }
        }
        return names;
    }

    static String textOf(Document message) {
        return message.getElementsByTagNameNS("urn:echo", "text").item(0).getTextContent();
    }

    static Document parse(byte[] xml) throws Exception {
        return DocumentBuilderFactory.newDefaultNSInstance().newDocumentBuilder().parse(new ByteArrayInputStream(xml));
    }
}

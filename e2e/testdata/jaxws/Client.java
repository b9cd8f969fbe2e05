import java.math.BigDecimal;
import java.util.*;
import java.util.concurrent.*;
import javax.xml.ws.BindingProvider;
import javax.xml.ws.handler.MessageContext;
import javax.xml.ws.soap.MTOMFeature;

import depot.electric.Cable;
import depot.parts.Bolt;
import depot.parts.Part;
import weft.Weft;
import weft.WeftPortType;

/** Calls Weft from eight threads, with the classes that wsimport has made of its WSDL. It prints each different outcome. */
public class Client {
    public static void main(String[] arguments) throws Exception {
        Weft service = new Weft();
        List<Callable<String>> calls = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            WeftPortType port = i % 2 == 0 ? service.getWeftSoap(new MTOMFeature()) : service.getWeftSoap12(new MTOMFeature());
            int seed = i;
            calls.add(() -> parts(port) + "\n" + values(port) + "\n" + scan(port, seed));
        }
        ExecutorService threads = Executors.newFixedThreadPool(8);
        Set<String> outcomes = new TreeSet<>();
        try {
            for (Future<String> outcome : threads.invokeAll(calls)) {
                outcomes.add(outcome.get());
            }
        } finally {
            threads.shutdown();
        }
        outcomes.forEach(System.out::println);
    }

    static Bolt bolt() {
        Bolt bolt = new Bolt();
        bolt.setName("M8");
        bolt.setShelf(4);
        bolt.setMetric(true);
        bolt.getSize().add(8);
        return bolt;
    }

    static String parts(WeftPortType port) {
        Cable cable = new Cable();
        cable.setName("flex");
        cable.setLength(new BigDecimal("2.50"));
        cable.setColours("red blue");
        List<Part> got = port.reverse(List.of(bolt(), cable));
        Cable first = (Cable) got.get(0);
        Bolt second = (Bolt) got.get(1);
        return List.of(first.getName(), first.getLength(), first.getColours(), second.getShelf(), second.isMetric(), second.getSize()).toString();
    }

    static String values(WeftPortType port) {
        List<Object> number = port.inspect(7L);
        List<Object> part = port.inspect(bolt());
        return List.of(number.get(0), number.get(1).getClass().getSimpleName(), part.get(0), ((Bolt) part.get(1)).getName()).toString();
    }

    static String scan(WeftPortType port, int seed) {
        byte[] scan = new byte[300_000];
        new Random(seed).nextBytes(scan);
        byte[] inverted = port.invert(scan);
        Map<?, ?> attachments = (Map<?, ?>) ((BindingProvider) port).getResponseContext().get(MessageContext.INBOUND_MESSAGE_ATTACHMENTS);
        for (int i = 0; i < inverted.length; i++) {
            inverted[i] ^= 0xff;
        }
        return "same bytes " + Arrays.equals(scan, inverted) + ", attachments " + attachments.size();
    }
}

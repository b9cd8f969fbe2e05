import java.math.BigDecimal;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import javax.xml.ws.Holder;

import ledger.*;
import rates.RatesService;

/** Makes its calls of the server at an address, on eight threads, with the classes that wsimport has made. */
public class LedgerClient {
    public static void main(String[] arguments) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(8);
        List<Future<String>> rounds = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            int id = i;
            rounds.add(threads.submit(() -> round(arguments[0], id)));
        }
        threads.shutdown();
        for (Future<String> round : rounds) {
            System.out.write((round.get() + "\n").getBytes(StandardCharsets.UTF_8));
        }
        System.out.flush();
    }

    static String round(String server, int id) throws Exception {
        Ledger port = new LedgerService(new URL(server + "/v1" + (1 + id % 2) + "?wsdl")).getLedgerPort();
        List<Object> seen = new ArrayList<>();

        GetAccount asked = new GetAccount();
        asked.setId(id);
        Holder<String> served = new Holder<>();
        Account account = port.getAccount(asked, "north", served).getAccount();
        seen.addAll(Arrays.asList(account.getId(), account.getOwner(), account.getBalance(), account.getTag(), account.getClosed(), served.value));
        try {
            asked.setId(101 + id);
            port.getAccount(asked, "north", served);
        } catch (NoSuchAccount e) {
            seen.addAll(List.of(e.getMessage(), e.getFaultInfo().getId()));
        }

        Post post = new Post();
        for (String amount : List.of("1.10", "2.25")) {
            Posting posting = new Posting();
            posting.setAmount(new BigDecimal(amount));
            post.getPosting().add(posting);
        }
        seen.add(port.post(post).getTotal());
        Statement statement = new Statement();
        statement.setId(id);
        seen.add(new String(port.statement(statement).getFile().getValue(), StandardCharsets.UTF_8));
        Probe probe = new Probe();
        probe.setText("a<b");
        seen.add(port.ping(probe));
        Note note = new Note();
        note.setText("seen");
        port.note(note);
        seen.add(new RatesService(new URL(server + "/rates?wsdl")).getRatesPort().convert(id, "EUR"));
        return seen.toString();
    }
}

import java.util.*;
import javax.xml.ws.BindingProvider;
import javax.xml.ws.soap.MTOMFeature;

import old.Depot;
import old.DepotService;

/** Calls the address that it is given, with the classes that wsimport has made of the service's own WSDL. */
public class OldClient {
    public static void main(String[] arguments) {
        Depot port = new DepotService().getDepotPort(new MTOMFeature());
        ((BindingProvider) port).getRequestContext().put(BindingProvider.ENDPOINT_ADDRESS_PROPERTY, arguments[0]);
        System.out.println(Arrays.toString(port.invert(new byte[] {0, 1, -2})));
    }
}

<?php
// Makes its calls of the server at an address, in both versions of SOAP.

function connect($url, $version = SOAP_1_1) {
    return new SoapClient("$url?wsdl", ["soap_version" => $version, "cache_wsdl" => WSDL_CACHE_NONE]);
}

foreach (["v11" => SOAP_1_1, "v12" => SOAP_1_2] as $path => $version) {
    $client = connect("$argv[1]/$path", $version);
    $tenant = new SoapHeader("urn:ledger", "tenant", "north", true);
    $seen = [$client->__soapCall("getAccount", [["id" => 7]], null, $tenant, $headers), $headers];
    $unknown = new SoapHeader("urn:other", "priority", "high", true);
    foreach ([[101, [$tenant]], [7, [$tenant, $unknown]]] as [$id, $blocks]) {
        try {
            $client->__soapCall("getAccount", [["id" => $id]], null, $blocks);
        } catch (SoapFault $fault) {
            $code = explode(":", $fault->faultcode)[1];
            $seen[] = $code == "MustUnderstand" ? $code : [$fault->faultcode, $fault->faultstring, $fault->detail];
        }
    }
    $seen[] = $client->post(["posting" => [["amount" => "1.10"], ["amount" => "2.25"]]]);
    $seen[] = $client->statement(["id" => 7]);
    $seen[] = $client->ping(["text" => "a<b"]);
    $seen[] = $client->note(["text" => "seen"]);
    $seen[] = connect("$argv[1]/rates")->convert(7, "EUR");
    echo json_encode($seen), "\n";
}

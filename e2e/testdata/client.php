<?php
// Calls the examples through the WSDL at argv[1], in SOAP 1.argv[2].
$client = new SoapClient($argv[1], ["cache_wsdl" => WSDL_CACHE_NONE, "soap_version" => (int) $argv[2]]);
$city = $client->weather(["days" => 2])->city[1];
echo $city->name, " [", implode(", ", $city->high), "]\n";
try {
    $client->inventory(["product" => "Vinyl"]);
} catch (SoapFault $fault) {
    echo $fault->getMessage(), "\n";
}
echo html_entity_decode(strip_tags($client->echo(["namevaluepair" => ["name" => "a", "_" => "Zoë <&>"]])->any)), "\n";

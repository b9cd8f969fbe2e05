"""Calls the examples through the WSDL at argv[1], on the port argv[2]."""
import sys

import zeep

service = zeep.Client(sys.argv[1]).bind("Weft", sys.argv[2])
city = service.weather(days=2)[1]
print(city.name, city.high)
try:
    service.weather(days="soon")
except zeep.exceptions.Fault as fault:
    print(fault.message)
print(service.echo(namevaluepair=[{"name": "a", "_value_1": "Zoë <&>"}])[0].text)

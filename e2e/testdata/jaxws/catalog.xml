<!-- Keeps wsimport from fetching the schema of swaRef from the web. -->
<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
  <system systemId="http://ws-i.org/profiles/basic/1.1/swaref.xsd" uri="swaref.xsd"/>
</catalog>

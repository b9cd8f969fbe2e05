<schema xmlns="http://purl.oclc.org/dsdl/schematron">
  <ns prefix="o" uri="urn:orders:1"/>
  <pattern>
    <rule context="o:order">
      <let name="most" value="500"/>
      <assert test="@country = 'DE' or @country = 'PT'">Order <value-of select="@number"/> goes to no known country.</assert>
      <report test="sum(o:line/@quantity) > $most">An <name/> is too large.</report>
    </rule>
  </pattern>
</schema>

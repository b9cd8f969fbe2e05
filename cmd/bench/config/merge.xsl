<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <template match="/all">
    <element name="stock" namespace="">
      <attribute name="sum"><value-of select="sum(stock/part/count)"/></attribute>
      <copy-of select="stock/part"/>
    </element>
  </template>
</stylesheet>

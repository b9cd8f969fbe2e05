<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1" exclude-result-prefixes="o">
  <!-- Totals the lines by customer, and within that by part. -->
  <xsl:output encoding="UTF-8" indent="yes"/>
  <xsl:key name="ofCustomer" match="o:order" use="o:customer"/>
  <xsl:key name="ofPart" match="o:line" use="concat(../o:customer, '|', @sku)"/>
  <xsl:template match="o:orders">
    <customers>
      <xsl:for-each select="o:order[generate-id() = generate-id(key('ofCustomer', o:customer))]">
        <xsl:sort select="count(key('ofCustomer', o:customer))" data-type="number"/>
        <customer name="{o:customer}">
          <xsl:for-each select="key('ofCustomer', o:customer)/o:line[count(. | key('ofPart', concat(../o:customer, '|', @sku))[1]) = 1]">
            <xsl:sort select="@sku"/>
            <part sku="{@sku}" quantity="{sum(key('ofPart', concat(../o:customer, '|', @sku))/@quantity)}"/>
          </xsl:for-each>
        </customer>
      </xsl:for-each>
    </customers>
  </xsl:template>
</xsl:stylesheet>

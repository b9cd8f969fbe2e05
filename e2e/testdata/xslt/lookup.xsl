<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1" xmlns:t="urn:tables" exclude-result-prefixes="o t">
  <!-- Replaces codes from a table in the stylesheet itself. -->
  <xsl:output encoding="UTF-8"/>
  <t:countries default="Elsewhere">
    <t:country code="DE">Germany</t:country>
    <t:country code="PT">Portugal</t:country>
  </t:countries>
  <xsl:variable name="countries" select="document('')/*/t:countries"/>
  <xsl:template match="/">
    <shipments>
      <xsl:for-each select="//o:order">
        <xsl:variable name="found" select="$countries/t:country[@code = current()/@country]"/>
        <to order="{@number}"><xsl:value-of select="$found | $countries[not($found)]/@default"/></to>
      </xsl:for-each>
    </shipments>
  </xsl:template>
</xsl:stylesheet>

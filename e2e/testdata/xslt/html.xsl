<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1" xmlns:date="http://exslt.org/dates-and-times" exclude-result-prefixes="o date">
  <!-- Writes a report. -->
  <xsl:import href="strings.xsl"/>
  <xsl:output method="html" encoding="ISO-8859-1" doctype-public="-//W3C//DTD HTML 4.01//EN"/>
  <xsl:attribute-set name="amount"><xsl:attribute name="align">right</xsl:attribute></xsl:attribute-set>
  <xsl:template match="/">
    <html>
      <head><title>Orders</title><style>tr > td { padding: 0 }</style></head>
      <body><table><xsl:apply-templates select="//o:order"/></table></body>
    </html>
  </xsl:template>
  <xsl:template match="o:order">
    <tr>
      <xsl:if test="position() mod 2 = 0"><xsl:attribute name="class">even</xsl:attribute></xsl:if>
      <td><xsl:number format="I."/><xsl:text disable-output-escaping="yes">&amp;nbsp;</xsl:text><xsl:value-of select="date:day-name(@placed)"/></td>
      <td><a href="/customers?name={o:customer}"><xsl:value-of select="o:customer"/></a></td>
      <td nowrap="nowrap">
        <xsl:call-template name="replace">
          <xsl:with-param name="text" select="o:note"/>
          <xsl:with-param name="old" select="'&#10;'"/>
          <xsl:with-param name="new"><br/></xsl:with-param>
        </xsl:call-template>
      </td>
      <td xsl:use-attribute-sets="amount"><xsl:value-of select="format-number(sum(o:line/@quantity), '#,##0 €')"/></td>
    </tr>
  </xsl:template>
</xsl:stylesheet>

<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text" media-type="text/csv"/>
  <xsl:decimal-format decimal-separator="," grouping-separator="."/>
  <xsl:param name="from" select="0"/>

  <xsl:template match="/parts">
    <xsl:text>product;price&#10;</xsl:text>
    <xsl:for-each select="part[price >= $from]">
      <xsl:sort select="price" data-type="number" order="descending"/>
      <xsl:value-of select="concat(name, ';', format-number(price, '#.##0,00'), '&#10;')"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>

<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1">
  <!-- Copies all but card numbers and empty notes, and numbers the lines. -->
  <xsl:output encoding="UTF-8"/>
  <xsl:template match="node() | @*">
    <xsl:copy><xsl:apply-templates select="node() | @*"/></xsl:copy>
  </xsl:template>
  <xsl:template match="@card">
    <xsl:attribute name="card"><xsl:value-of select="concat('****', substring(., string-length() - 3))"/></xsl:attribute>
  </xsl:template>
  <xsl:template match="o:note[not(node())]"/>
  <xsl:template match="o:line">
    <xsl:copy>
      <xsl:attribute name="position"><xsl:number level="multiple" count="o:order | o:line" format="1.a"/></xsl:attribute>
      <xsl:copy-of select="@*"/>
    </xsl:copy>
  </xsl:template>
</xsl:stylesheet>

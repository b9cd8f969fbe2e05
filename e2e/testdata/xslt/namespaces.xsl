<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1">
  <!-- Moves every element to the next version's namespace. -->
  <xsl:output encoding="UTF-8" indent="yes"/>
  <xsl:strip-space elements="*"/>
  <xsl:template match="node() | @*">
    <xsl:copy><xsl:apply-templates select="node() | @*"/></xsl:copy>
  </xsl:template>
  <xsl:template match="o:*">
    <xsl:element name="{local-name()}" namespace="urn:orders:2">
      <xsl:copy-of select="namespace::xsd"/>
      <xsl:apply-templates select="node() | @*"/>
    </xsl:element>
  </xsl:template>
</xsl:stylesheet>

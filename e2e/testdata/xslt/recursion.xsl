<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1" xmlns:exsl="http://exslt.org/common" exclude-result-prefixes="o exsl">
  <!-- Takes strings apart, in two passes. -->
  <xsl:import href="strings.xsl"/>
  <xsl:output encoding="UTF-8"/>
  <xsl:template match="/">
    <xsl:variable name="words">
      <xsl:for-each select="//o:customer">
        <xsl:call-template name="replace">
          <xsl:with-param name="old" select="' '"/>
          <xsl:with-param name="new"><gap/></xsl:with-param>
        </xsl:call-template>
        <gap/>
      </xsl:for-each>
    </xsl:variable>
    <words>
      <xsl:for-each select="exsl:node-set($words)/text()"><word><xsl:call-template name="reverse"/></word></xsl:for-each>
    </words>
  </xsl:template>
</xsl:stylesheet>

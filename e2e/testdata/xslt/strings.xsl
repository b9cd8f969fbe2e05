<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <!-- Templates that others import. -->
  <xsl:template name="replace">
    <xsl:param name="text" select="."/>
    <xsl:param name="old"/>
    <xsl:param name="new"/>
    <xsl:choose>
      <xsl:when test="contains($text, $old)">
        <xsl:value-of select="substring-before($text, $old)"/>
        <xsl:copy-of select="$new"/>
        <xsl:call-template name="replace">
          <xsl:with-param name="text" select="substring-after($text, $old)"/>
          <xsl:with-param name="old" select="$old"/>
          <xsl:with-param name="new" select="$new"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise><xsl:value-of select="$text"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template name="reverse">
    <xsl:param name="text" select="."/>
    <xsl:if test="$text != ''">
      <xsl:call-template name="reverse"><xsl:with-param name="text" select="substring($text, 2)"/></xsl:call-template>
      <xsl:value-of select="substring($text, 1, 1)"/>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>

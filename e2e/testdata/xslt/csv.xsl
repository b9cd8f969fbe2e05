<!DOCTYPE xsl:stylesheet [<!ENTITY crlf "<xsl:text xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>&#38;#13;&#38;#10;</xsl:text>">]>
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:o="urn:orders:1">
  <!-- Writes a row for each line, for a spreadsheet on Windows. -->
  <xsl:import href="strings.xsl"/>
  <xsl:output method="text" encoding="windows-1252" media-type="text/csv"/>
  <xsl:template match="/">order,customer,note,amount&crlf;<xsl:apply-templates select="//o:line"/></xsl:template>
  <xsl:template match="o:line">
    <xsl:value-of select="../@number"/>
    <xsl:apply-templates select="../o:customer | ../o:note" mode="field"/>
    <xsl:value-of select="concat(',', format-number(@quantity * @price, '0.00'))"/>&crlf;
  </xsl:template>
  <xsl:template match="*" mode="field">
    <xsl:text>,"</xsl:text>
    <xsl:call-template name="replace">
      <xsl:with-param name="old">"</xsl:with-param>
      <xsl:with-param name="new">""</xsl:with-param>
    </xsl:call-template>
    <xsl:text>"</xsl:text>
  </xsl:template>
</xsl:stylesheet>

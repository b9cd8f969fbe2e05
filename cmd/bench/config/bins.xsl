<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:key name="inBin" match="part" use="bin"/>

  <xsl:template match="/all">
    <bins>
      <xsl:apply-templates select="stock/part[generate-id() = generate-id(key('inBin', bin)[1])]">
        <xsl:sort select="count" data-type="number" order="descending"/>
      </xsl:apply-templates>
    </bins>
  </xsl:template>

  <xsl:template match="part">
    <bin number="{substring-after(bin, 'B-')}" total="{sum(key('inBin', bin)/count)}"><xsl:apply-templates select="*"/></bin>
  </xsl:template>

  <xsl:template match="mass">
    <weight><xsl:value-of select="concat(format-number(., '0.000'), ' ', @unit)"/></weight>
  </xsl:template>

  <xsl:template match="bin | count"/>

  <xsl:template match="node() | @*" priority="-1">
    <xsl:copy><xsl:apply-templates select="node() | @*"/></xsl:copy>
  </xsl:template>
</xsl:stylesheet>

<?xml version="1.0" encoding="UTF-8"?>
<!-- An export of two days. -->
<o:orders xmlns:o="urn:orders:1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <o:order number="1001" placed="2026-03-02" country="DE">
    <o:customer card="4111111111111111">Müller &amp; Söhne</o:customer>
    <o:note>Ring twice; ask for "the yard"
No &lt;lorries&gt;</o:note>
    <o:line sku="N-8" quantity="200" price="0.04"/>
    <o:line sku="B-8" quantity="50" price="0.3"/>
  </o:order>
  <o:order number="1002" placed="2026-03-02" country="PT">
    <o:customer>Porto, Lda.</o:customer>
    <o:note xsi:nil="true"/>
    <o:line sku="W-1" quantity="3" price="1204"/>
  </o:order>
  <o:order number="1003" placed="2026-03-03" country="XX">
    <o:customer>Müller &amp; Söhne</o:customer>
    <o:note xsi:type="xsd:string"><![CDATA[<none>]]></o:note>
    <o:line sku="B-8" quantity="1000" price="0.25"/>
    <o:line sku="W-1" quantity="1" price="1204"/>
  </o:order>
</o:orders>

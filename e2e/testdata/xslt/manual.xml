<book>
  <title>The depot</title>
  <chapter id="parts">
    <title>Parts</title>
    <para>A bin holds one kind of part<footnote><para>Or none.</para></footnote>.<indexterm><primary>bin</primary></indexterm> See <xref linkend="sizes"/>.</para>
    <section id="counting">
      <title>Counting &amp; weighing</title>
      <orderedlist numeration="lowerroman"><listitem><para>Weigh ten.</para></listitem><listitem><para>Weigh <emphasis>all</emphasis>.</para></listitem></orderedlist>
      <table id="sizes">
        <title>Sizes</title>
        <tgroup cols="2">
          <colspec colname="a"/><colspec colname="b"/>
          <thead><row><entry namest="a" nameend="b">Thread</entry></row></thead>
          <tbody><row><entry morerows="1">M8</entry><entry>Nut</entry></row><row><entry>Bolt</entry></row></tbody>
        </tgroup>
      </table>
    </section>
  </chapter>
  <appendix id="porto" lang="pt">
    <title>Armazém</title>
    <note><para><quote>Toque</quote> duas vezes.<indexterm><primary>Armazém</primary><secondary>porta</secondary></indexterm> <xref linkend="counting"/></para></note>
    <programlisting>if (a &lt; b) {}</programlisting>
  </appendix>
  <index/>
</book>

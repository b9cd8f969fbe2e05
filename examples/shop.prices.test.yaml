cases:
  - name: the price list
    backends:
      - request: GET http://shop.example/prices
        type: text/html
        charset: windows-1252
        body: |-
          <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Price list</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><TABLE BORDER=1><TR><TH>Product<TH>Price<TH>Vendor
          <TR><TD><B>CD</B>&nbsp;<TD ALIGN=right>$12.00<TD>Disques Café
          <TR><TD><B>DVD</B>&nbsp;<TD ALIGN=right>$18.50<TD>Müller &amp; Söhne
          <TR><TD><B>Tape</B>&nbsp;<TD ALIGN=right>$1,204.00<TD>Reel Deal</TABLE></TABLE>
    expect:
      - count(/result/*) = 3
      - /result/part[1]/name = 'CD'
      - /result/part[1]/price = '12.00'
      - /result/part[1]/vendor = 'Disques Café'
      - /result/part[2]/name = 'DVD'
      - /result/part[2]/price = '18.50'
      - /result/part[2]/vendor = 'Müller & Söhne'
      - /result/part[3]/name = 'Tape'
      - /result/part[3]/price = '1204.00'
      - /result/part[3]/vendor = 'Reel Deal'

cases:
  - name: customer=Café Müller
    inputs:
      customer: Café Müller
    backends:
      - request: GET http://shop.example/login
        type: text/html
        body: |-
          <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Sign in</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><P CLASS=error><TABLE><FORM METHOD=post ACTION=login><INPUT TYPE=hidden NAME=realm VALUE=trade>
          <TR><TD>User<TD><INPUT NAME=uid><TR><TD>Password<TD><INPUT TYPE=password NAME=pwd><TR><TD><INPUT TYPE=submit VALUE=Enter></FORM></TABLE></TABLE>
      - request: POST http://shop.example/login
        containing: realm=trade&uid=*&pwd=*
        type: text/html
        body: <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Welcome</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><P>Signed in</TABLE>
      - request: GET http://shop.example/orders
        type: text/html
        body: |-
          <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Order search</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><TABLE><FORM METHOD=post><TR><TD>Customer<TD><INPUT NAME=cust>
          <INPUT TYPE=hidden NAME=state VALUE=C4AGFHH2FWELPSMNH24JFQDJGX><TR><TD><INPUT TYPE=submit NAME=go VALUE=Search></FORM></TABLE></TABLE>
      - request: POST http://shop.example/orders
        containing: cust=Caf%E9+M%FCller&state=C4AGFHH2FWELPSMNH24JFQDJGX&go=Search
        type: text/html
        charset: windows-1252
        body: |-
          <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Orders</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><TABLE><TR><TH>Order<TH>Placed<TH>Total
          <TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>1001</TABLE><TD>03/11/2025<TD><FONT COLOR=navy>€1,250.00
          <TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>1002</TABLE><TD>17/11/2025<TD><FONT COLOR=navy>€80.50</TABLE><A HREF="orders?cust=Caf%E9+M%FCller&amp;from=2&amp;go=Search&amp;state=C4AGFHH2FWELPSMNH24JFQDJGX">Next &gt;&gt;</A></TABLE>
      - request: GET http://shop.example/orders?cust=Caf%E9+M%FCller&from=2&go=Search&state=C4AGFHH2FWELPSMNH24JFQDJGX
        type: text/html
        charset: windows-1252
        body: |-
          <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Orders</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><TABLE><TR><TH>Order<TH>Placed<TH>Total
          <TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>1007</TABLE><TD>01/12/2025
          <TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>1011</TABLE><TD>15/12/2025<TD><FONT COLOR=navy>€9.99</TABLE><A HREF="orders?cust=Caf%E9+M%FCller&amp;from=4&amp;go=Search&amp;state=C4AGFHH2FWELPSMNH24JFQDJGX">Next &gt;&gt;</A></TABLE>
      - request: GET http://shop.example/orders?cust=Caf%E9+M%FCller&from=4&go=Search&state=C4AGFHH2FWELPSMNH24JFQDJGX
        type: text/html
        charset: windows-1252
        body: |-
          <HTML><HEAD><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=windows-1252"><TITLE>Orders</TITLE><BODY BGCOLOR=white><TABLE WIDTH=100%><TR><TD VALIGN=top><FONT SIZE=2><A HREF=prices>Prices</A><BR><A HREF=orders>Orders</A><TD><TABLE><TR><TH>Order<TH>Placed<TH>Total
          <TR><TD><TABLE><TR><TD><IMG SRC=box.gif><TD>1012</TABLE><TD>16/12/2025<TD><FONT COLOR=navy>€430.00</TABLE></TABLE>
    expect:
      - count(/result/*) = 5
      - /result/order[1]/number = '1001'
      - /result/order[1]/placed = '2025-11-03'
      - /result/order[1]/total = '1250.00'
      - /result/order[2]/number = '1002'
      - /result/order[2]/placed = '2025-11-17'
      - /result/order[2]/total = '80.50'
      - /result/order[3]/number = '1007'
      - /result/order[3]/placed = '2025-12-01'
      - /result/order[4]/number = '1011'
      - /result/order[4]/placed = '2025-12-15'
      - /result/order[4]/total = '9.99'
      - /result/order[5]/number = '1012'
      - /result/order[5]/placed = '2025-12-16'
      - /result/order[5]/total = '430.00'

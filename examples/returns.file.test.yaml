cases:
  - name: a cleared box is not sent, and a label is sent as its value
    inputs: {user: buyer, password: letmein, order: "1002", received: 2025-11-20, reason: Damaged, replace: "false"}
    backends:
      - {request: GET http://shop.example/login, type: text/html, body: <form method=post><input name=uid><input name=pwd></form>}
      - {request: POST http://shop.example/login, type: text/html, body: <title>Welcome</title>}
      - request: GET http://shop.example/returns
        type: text/html
        body: |
          <form id=return method=post><input name=ord><input name=rcv>
          <select name=why><option value=0>Choose<option value=1>Damaged</select><input type=checkbox name=repl checked></form>
      - request: POST http://shop.example/returns
        sent: ord=1002&rcv=20%2F11%2F2025&why=1
        type: text/html
        body: <p class=notice>Return 501 is filed for a <b>refund</b>
    json: {number: 501, remedy: refund}

cases:
  - name: the mail names the car and the rule
    inputs: {rule: A3, car: v2}
    backends:
      - {request: POST http://company.example/mail, containing: v2 breaks A3, soap: <r/>}

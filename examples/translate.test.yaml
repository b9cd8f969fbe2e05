cases:
  - name: a translator that fails is reported in its place
    inputs:
      text: <deal><p>contract</p></deal>
    backends:
      - {request: POST http://company.example/translate/es, containing: <p>contract</p>, soap: <deal><p>contrato</p></deal>}
      - {request: POST http://company.example/translate/zh, status: 503}
    degraded: [Chinese]
    expect:
      - /translations/deal/p = 'contrato'
      - /translations/untranslated/@language = 'Chinese'

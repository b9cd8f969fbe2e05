cases:
  - name: the cities keep their order
    inputs: {days: 2}
    backends:
      - {request: POST http://company.example/weather, containing: <city>London, soap: <r><high>14</high><high>15</high></r>}
      - {request: POST http://company.example/weather, containing: '>2</days>', soap: <r><high>25</high><high>26</high></r>}
    expect:
      - count(/weather/city) = 4
      - /weather/city[2][name = 'London']/high[2] = 15

  - name: days must be a number
    inputs: {days: soon}
    status: 400

cases:
  - name: a car that is not seen to leave is put back on offer
    inputs: {customer: c1, park: l2}
    backends:
      - {request: POST http://rental.example/UIS, soap: <r/>}
      - {request: POST http://rental.example/CIS, containing: FindAvailable, soap: <r><car>v2</car></r>}
      - {request: POST http://rental.example/CSS, containing: Depart*v2, status: 500}
      - {request: POST http://rental.example/CIS, containing: ':Available*v2', soap: <r/>}
    degraded: [Departure]
    expect:
      - /result/car = 'v2'

cases:
  - name: a car that is out is offered
    rules: rental.rules
    events:
      - {at: 1s, type: Q.UIS.RelKey, fields: {car: v2, park: l2}}
      - {at: 9s, type: R.CIS.FindAvailable, fields: {car: v2, park: l2}}
    expect:
      - /result/violated[@rule = 'A1']/@at = '7s'
      - /result/violated[@rule = 'A3']/@witnesses = '1 2'
      - /result/call[@service = 'tellFleet']/car = 'v2'

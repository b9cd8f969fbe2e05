cases:
  - name: the nearest comes first
    inputs: {state: GA, within: 5}
    backends:
      - request: POST http://geo.example/geo
        containing: state>GA<
        soap: |
          <GetPlacesWithinResponse xmlns="urn:example:geo"><GetPlacesWithinResult>
            <PlaceDistance><ToPlace>Brook</ToPlace><ToState>GA</ToState><Distance>3</Distance></PlaceDistance>
            <PlaceDistance><ToPlace>Ashby</ToPlace><ToState>GA</ToState><Distance>1.5</Distance></PlaceDistance>
          </GetPlacesWithinResult></GetPlacesWithinResponse>
    expect:
      - /result/row[1]/town = 'Ashby'
      - count(/result/row) = 2

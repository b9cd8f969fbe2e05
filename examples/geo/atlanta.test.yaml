cases:
  - name: each call feeds the next
    backends:
      - request: POST http://geo.example/geo
        containing: GetAllStates
        soap: |
          <GetAllStatesResponse xmlns="urn:example:geo"><GetAllStatesResult>
            <StateInfo><State>GA</State><Rank>1</Rank></StateInfo>
          </GetAllStatesResult></GetAllStatesResponse>
      - request: POST http://geo.example/geo
        containing: state>GA<
        soap: |
          <GetPlacesWithinResponse xmlns="urn:example:geo"><GetPlacesWithinResult>
            <PlaceDistance><ToPlace>Dale</ToPlace><ToState>GA</ToState><Distance>6</Distance></PlaceDistance>
          </GetPlacesWithinResult></GetPlacesWithinResponse>
      - request: POST http://terra.example/terra
        containing: '>Dale ,GA<'
        soap: |
          <GetPlaceListResponse xmlns="urn:example:terra"><GetPlaceListResult>
            <PlaceFacts><City>Dale</City><TypeId>2</TypeId></PlaceFacts>
          </GetPlaceListResult></GetPlaceListResponse>
    expect:
      - /result/row[City = 'Dale']/TypeId = 2

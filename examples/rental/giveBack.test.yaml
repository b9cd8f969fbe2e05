cases:
  - name: all three partners hear of it
    inputs: {car: v2, park: l1}
    backends:
      - {request: POST http://rental.example/CSS, containing: Enter*v2*l1, soap: <r/>}
      - {request: POST http://rental.example/UIS, containing: RetKey*v2*l1, soap: <r/>}
      - {request: POST http://rental.example/CIS, containing: Available*v2*l1, soap: <r/>}

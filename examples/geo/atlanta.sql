-- The places within 15 km of any Atlanta. This is the query of "Web Service Query Service", as printed there.
select gl.City , gl.TypeId
from GetAllStates gs, GetPlacesWithin gp, GetPlaceList gl
where gs.state=gp.state and gp.distance=15.0 and gp.placeTypeToFind='City' and gp.place='Atlanta'
  and gl.placeName=gp.ToPlace + ' ,' + gp.ToState and gl.MaxItems=100 and gl.imagePresence='true'

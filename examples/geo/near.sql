-- The towns near Atlanta in one state, nearest first.
select ToPlace as town, Distance_out as km
from GetPlacesWithin
where state = :state and distance = :within and place = 'Atlanta' and placeTypeToFind = 'City'
order by km

package functions

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weft/weft/internal/request"
	"github.com/weft/weft/internal/xml/datetime"
	"github.com/weft/weft/internal/xml/xpath"
)

func currentDateTime(f xpath.Frame, _ []xpath.Value) (xpath.Value, error) {
	ctx := f.(Frame).Context()
	state := request.From(ctx)
	state.Recorder.NoteClock(ctx)
	return xpath.String(datetime.Of(state.Now).String()), nil
}

// isAbsent is true of an empty node-set. The functions of one time give that back, so that an
// optional date may be missing.
func isAbsent(value xpath.Value) bool {
	nodes, isNodes := value.(xpath.NodeSet)
	return isNodes && len(nodes) == 0
}

func timeArgument(f xpath.Frame, function string, argument xpath.Value) (datetime.Value, error) {
	v, err := datetime.Parse(argument.String())
	if err != nil {
		return v, unusable(f, function, argument.String(), err)
	}
	return v, nil
}

// layoutArguments reads the picture and the zone, which is nil if there is none.
func layoutArguments(f xpath.Frame, function string, arguments []xpath.Value) (datetime.Picture, *time.Location, error) {
	picture, err := datetime.ParsePicture(arguments[1].String())
	if err != nil {
		return nil, nil, unusable(f, function, arguments[1].String(), err)
	}
	if len(arguments) < 3 || isAbsent(arguments[2]) {
		return picture, nil, nil
	}
	zone, err := datetime.Zone(arguments[2].String())
	if err != nil {
		return nil, nil, unusable(f, function, arguments[2].String(), err)
	}
	return picture, zone, nil
}

func formatDateTime(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	const function = "format-dateTime"
	picture, zone, err := layoutArguments(f, function, arguments)
	if err != nil || isAbsent(arguments[0]) {
		return arguments[0], err
	}
	v, err := timeArgument(f, function, arguments[0])
	if zone != nil {
		v = v.In(zone)
	}
	return xpath.String(picture.Format(v)), err
}

func parseDateTime(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	const function = "parse-dateTime"
	picture, zone, err := layoutArguments(f, function, arguments)
	if err != nil || isAbsent(arguments[0]) {
		return arguments[0], err
	}
	if err := picture.CheckReadable(); err != nil {
		return nil, unusable(f, function, arguments[1].String(), err)
	}
	v, err := picture.Parse(arguments[0].String(), zone)
	if err != nil {
		return nil, unusable(f, function, arguments[0].String(), err)
	}
	return xpath.String(v.String()), nil
}

func addDuration(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	const function = "add-duration"
	if isAbsent(arguments[0]) {
		return arguments[0], nil
	}
	v, err := timeArgument(f, function, arguments[0])
	if err != nil {
		return nil, err
	}
	d, err := datetime.ParseDuration(arguments[1].String())
	if err == nil {
		v, err = v.Add(d)
	}
	if err != nil {
		return nil, unusable(f, function, arguments[1].String(), err)
	}
	return xpath.String(v.String()), nil
}

func secondsBetween(f xpath.Frame, arguments []xpath.Value) (xpath.Value, error) {
	from, fromErr := timeArgument(f, "seconds-between", arguments[0])
	to, toErr := timeArgument(f, "seconds-between", arguments[1])
	return xpath.Number(from.SecondsUntil(to)), cmp.Or(fromErr, toErr)
}

// checkPicture and those after it find at load what is wrong with the arguments that are constants.
func checkPicture(constants []xpath.Value) (err error) {
	if len(constants) > 2 && constants[2] != nil {
		_, err = datetime.Zone(constants[2].String())
	}
	if err == nil && constants[1] != nil {
		_, err = datetime.ParsePicture(constants[1].String())
	}
	return err
}

func checkReadablePicture(constants []xpath.Value) error {
	if err := checkPicture(constants); err != nil || constants[1] == nil {
		return err
	}
	picture, _ := datetime.ParsePicture(constants[1].String())
	return picture.CheckReadable()
}

func checkDuration(constants []xpath.Value) error {
	if constants[1] == nil {
		return nil
	}
	if _, err := datetime.ParseDuration(constants[1].String()); err != nil {
		return fmt.Errorf("%.40q: %w", constants[1], err)
	}
	return nil
}

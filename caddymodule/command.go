package caddymodule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/events/rules"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/workbench/cli"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "weft",
		Short: "Works with Weft's definitions, without a server",
		CobraFunc: func(root *cobra.Command) {
			from := new(source)
			flags := root.PersistentFlags()
			flags.StringArrayVar(&from.folders, "services", nil, "a folder of definitions, in place of those in the config")
			flags.StringVarP(&from.config, "config", "c", "", "the config to take the weft app from (default: ./Caddyfile, unless --services is given)")
			flags.StringVarP(&from.adapter, "adapter", "a", "", "the config's adapter")
			root.RunE = refuseUnknown
			root.AddCommand(
				listCommand(from), importCommand(from), queryCommand(from), replayCommand(), validateCommand(), lintCommand(from),
				runCommand(from), testCommand(from), graphCommand(from), genCommand(from), inspectCommand(from), transformCommand(),
			)
		},
	})
}

// refuseUnknown is the RunE of a command that only has others under it. Without one, Cobra
// would answer a misspelt name with the help and a status of 0.
func refuseUnknown(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return parent.Help()
	}
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
	}
	hint := cmp.Or(spelling.Hint(args[0], slices.Values(names)), "; the commands are "+strings.Join(names, ", "))
	return fmt.Errorf("%s has no command %q%s", parent.CommandPath(), args[0], hint)
}

// source is where the commands take the app's config from.
type source struct {
	folders         []string
	config, adapter string
	// isOffline means that the command calls no backend.
	isOffline   bool
	writesDraft bool
}

// read returns the app's config, and a context to provision it in that starts nothing.
func (s *source) read() (*App, caddy.Context, error) {
	quiet := caddy.BaseLog{Level: "WARN", EncoderRaw: json.RawMessage(`{"format": "console", "time_key": "", "name_key": ""}`)}
	logging := &caddy.Logging{Logs: map[string]*caddy.CustomLog{"default": {BaseLog: quiet}}}
	ctx, err := caddy.ProvisionContext(&caddy.Config{Logging: logging})
	if err != nil {
		return nil, ctx, err
	}
	app, err := s.readApp()
	if err != nil {
		return nil, ctx, err
	}
	app.isCommand = true
	app.writesDraft = s.writesDraft
	if len(s.folders) > 0 {
		app.Services = s.folders
	}
	return app, ctx, nil
}

// readApp returns an empty app if there is no config, or if only folders were asked for.
func (s *source) readApp() (*App, error) {
	var config struct{ Apps struct{ Weft App } }
	app := &config.Apps.Weft
	if s.config == "" && len(s.folders) > 0 {
		return app, nil
	}
	data, _, _, err := caddycmd.LoadConfig(s.config, s.adapter)
	if len(data) == 0 {
		return app, err
	}
	return app, json.Unmarshal(data, &config)
}

// withApp makes the RunE of a command that needs the definitions loaded.
func (s *source) withApp(run func(*cobra.Command, *App, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		app, ctx, err := s.read()
		if err != nil {
			return err
		}
		app.Events = nil // a command's calls are not the gateway's
		if s.isOffline {
			app.goOffline()
		}
		if err := app.Provision(ctx); err != nil {
			return err
		}
		return run(command, app, args)
	}
}

func listCommand(from *source) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "Lists the services", Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "write JSON")
	command.RunE = from.withApp(func(_ *cobra.Command, app *App, _ []string) error {
		return cli.List(os.Stdout, app.gateway.Catalog.Snapshot(), *asJSON)
	})
	return command
}

func queryCommand(from *source) *cobra.Command {
	command := &cobra.Command{Use: "query SQL [name=value]...", Short: "Runs SQL over the services", Args: cobra.MinimumNArgs(1)}
	asJSON := command.Flags().Bool("json", false, "write JSON")
	command.RunE = from.withApp(func(command *cobra.Command, app *App, args []string) error {
		inputs, err := cli.ParseInputs(args[1:])
		if err != nil {
			return err
		}
		inputs.Add("sql", args[0])
		return cli.Query(command.Context(), os.Stdout, app.gateway, inputs, *asJSON)
	})
	return command
}

func importCommand(from *source) *cobra.Command {
	var wanted cli.Import
	command := &cobra.Command{Use: "import URL", Short: "Saves a WSDL, with all that it imports, into the services folder", Args: cobra.ExactArgs(1)}
	command.Flags().StringVar(&wanted.Name, "name", "", "the file's name, and so the prefix of its services (default: from the URL)")
	command.Flags().BoolVar(&wanted.Overwrite, "force", false, "replace an earlier import")
	command.RunE = func(command *cobra.Command, args []string) error {
		// The definitions are not loaded, since a broken one may be why this is run.
		app, ctx, err := from.read()
		if err != nil {
			return err
		}
		folders, err := app.folders()
		if err != nil {
			return err
		}
		wanted.URL = args[0]
		wanted.Folder = folders[0]
		wanted.Transport, err = loadUpstreams(ctx, app.Upstreams)
		if err != nil {
			return err
		}
		return wanted.Save(command.Context(), os.Stdout)
	}
	return command
}

func replayCommand() *cobra.Command {
	var wanted cli.Replay
	command := &cobra.Command{Use: "replay RULES LOG", Short: "Gives the verdicts of a rules file on a log of CloudEvents", Args: cobra.ExactArgs(2)}
	command.Flags().IntVar(&wanted.Keep, "keep", rules.DefaultKeep, "how many occurrences one operator, rule or fluent may hold")
	command.RunE = func(_ *cobra.Command, args []string) error {
		wanted.Rules = args[0]
		wanted.Log = args[1]
		if wanted.Keep < 1 {
			return errors.New("--keep must be at least 1")
		}
		return wanted.Run(os.Stdout, os.Stderr)
	}
	return command
}

func validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate SCHEMA FILE...",
		Short: "Checks XML files against an XML Schema, or the schemas of a WSDL",
		Args:  cobra.MinimumNArgs(2),
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		return cli.Validate(command.Context(), os.Stdout, os.Stderr, args[0], args[1:])
	}
	return command
}

func transformCommand() *cobra.Command {
	var wanted cli.Transform
	command := &cobra.Command{
		Use:   "transform STYLESHEET FILE [name=value]...",
		Short: "Runs an XSLT 1.0 stylesheet on a file, or with - on standard input",
		Args:  cobra.MinimumNArgs(2),
	}
	command.Flags().BoolVar(&wanted.ReadsDTD, "dtd", false, "trust FILE's DTD: its entities, its defaults and the files that it names")
	command.Flags().DurationVar(&wanted.Timeout, "timeout", 0, "how long it may take (default: any time)")
	memory := command.Flags().String("memory", "1GiB", "how much memory it may take, beside FILE")
	command.RunE = func(command *cobra.Command, args []string) error {
		bytes, err := humanize.ParseBytes(*memory)
		if err != nil || bytes == 0 || bytes > math.MaxInt64 {
			return errors.New("--memory must be a size such as 512MiB")
		}
		wanted.Memory = int64(bytes)
		wanted.Stylesheet = args[0]
		wanted.File = args[1]
		wanted.Params = args[2:]
		return wanted.Run(command.Context(), os.Stdin, os.Stdout, os.Stderr)
	}
	return command
}

package caddymodule

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/front/codec"
	"github.com/weft/weft/internal/gateway/catalog"
	"github.com/weft/weft/internal/request/secrets"
	"github.com/weft/weft/internal/workbench/cli"
	"github.com/weft/weft/internal/workbench/usertest"
)

// goOffline lets the definitions load where there are no backends, and no secrets.
func (a *App) goOffline() {
	a.isOffline = true
	a.Upstreams = nil // their health checks would start
	for i := range a.Settings {
		a.Settings[i].Auth = nil
		a.Settings[i].WSS = nil
		for name, written := range a.Settings[i].Headers {
			a.Settings[i].Headers[name] = anyPlaceholder.ReplaceAllStringFunc(written, func(p string) string {
				if checkGlobals(p) != nil {
					return secrets.Masked
				}
				return p
			})
		}
		for name, written := range a.Settings[i].Params {
			if _, err := expand(written); err != nil {
				a.Settings[i].Params[name] = secrets.Masked
			}
		}
	}
	if a.Events != nil {
		a.Events = &Events{Record: a.Events.Record, Serve: a.Events.Serve, Spaces: a.Events.Spaces}
		for name := range a.Events.Spaces {
			a.Events.Spaces[name] = "http://offline.invalid"
		}
	}
}

func readTests(app *App, paths []string, snapshot *catalog.Snapshot) (files []*usertest.File, err error) {
	if len(paths) == 0 {
		if paths, err = app.folders(); err != nil {
			return nil, err
		}
	}
	paths, err = catalog.TestFiles(paths)
	for _, path := range paths {
		file, problem := usertest.Read(path, snapshot)
		files = append(files, file)
		err = errors.Join(err, problem)
	}
	return files, err
}

func lintCommand(from *source) *cobra.Command {
	command := &cobra.Command{Use: "lint", Short: "Reports every mistake in the definitions and their tests", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error {
		app, ctx, err := from.read()
		if err != nil {
			return err
		}
		lint := new(cli.Lint)
		app.log = slog.New(lint)
		warnOfHeaderUp(app.Upstreams, app.log)
		app.goOffline()
		var snapshot *catalog.Snapshot
		lint.Add(app.Provision(ctx))
		if app.gateway.Catalog != nil {
			snapshot = app.gateway.Catalog.Snapshot()
		}
		_, err = readTests(app, nil, snapshot)
		lint.Add(err)
		if snapshot != nil {
			cli.ReportContracts(os.Stdout, snapshot)
		}
		return lint.Report(os.Stdout)
	}
	return command
}

const (
	bodyUsage   = "a file of XML, SOAP or JSON to send, or - for standard input"
	headerUsage = `a header of the client's request, as "Name: value"`
)

func runCommand(from *source) *cobra.Command {
	command := &cobra.Command{Use: "run SERVICE [name=value]...", Short: "Calls a service once, with no server", Args: cobra.MinimumNArgs(1)}
	asJSON := command.Flags().Bool("json", false, "write JSON")
	traced := command.Flags().Bool("trace", false, "draw a waterfall, and point out likely mistakes in XPath")
	body := command.Flags().String("body", "", bodyUsage)
	headers := command.Flags().StringArray("header", nil, headerUsage)
	command.RunE = from.withApp(func(command *cobra.Command, app *App, args []string) error {
		trial, err := cli.NewTrial(args, *body, *headers)
		if err != nil {
			return err
		}
		if *asJSON {
			trial.Format = codec.JSON
		}
		return cli.Run(command.Context(), os.Stdout, os.Stderr, app.gateway, trial, *traced)
	})
	return command
}

func testCommand(from *source) *cobra.Command {
	command := &cobra.Command{
		Use:   "test [--live] [FILE-or-FOLDER]... | --record SERVICE [name=value]...",
		Short: "Runs the cases in *.test.yaml files offline, or records one from a live call",
	}
	records := command.Flags().Bool("record", false, "call the service, and add that as a case")
	live := command.Flags().Bool("live", false, "run the cases that have live: true, against the real backends")
	command.MarkFlagsMutuallyExclusive("record", "live")
	body := command.Flags().String("body", "", "with --record, "+bodyUsage)
	headers := command.Flags().StringArray("header", nil, "with --record, "+headerUsage)
	record := from.withApp(func(command *cobra.Command, app *App, args []string) error {
		trial, err := cli.NewTrial(args, *body, *headers)
		if err != nil {
			return err
		}
		path, err := usertest.Record(command.Context(), os.Stderr, app.gateway, trial)
		if err != nil {
			return err
		}
		fmt.Println(path)
		fmt.Fprintln(os.Stderr, "The case holds what the backends sent. Read it before you commit it.")
		return nil
	})
	play := from.withApp(func(command *cobra.Command, app *App, args []string) error {
		files, err := readTests(app, args, app.gateway.Catalog.Snapshot())
		if err == nil && len(files) == 0 {
			err = errors.New("there is no *.test.yaml file; --record SERVICE makes one")
		}
		if err != nil {
			return err
		}
		if *live {
			return usertest.RunLive(command.Context(), os.Stdout, app.gateway, files)
		}
		return usertest.Run(command.Context(), os.Stdout, app.gateway, files)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case !*records:
			from.isOffline = !*live
			return play(command, args)
		case len(args) == 0:
			return errors.New("--record needs a service")
		}
		return record(command, args)
	}
	return command
}

func graphCommand(from *source) *cobra.Command {
	command := &cobra.Command{Use: "graph SERVICE", Short: "Writes a service's tasks and calls as Mermaid", Args: cobra.ExactArgs(1)}
	command.PreRun = func(*cobra.Command, []string) { from.isOffline = true }
	command.RunE = from.withApp(func(_ *cobra.Command, app *App, args []string) error {
		return cli.Graph(os.Stdout, app.gateway.Catalog.Snapshot(), args[0])
	})
	return command
}

func genCommand(from *source) *cobra.Command {
	command := &cobra.Command{Use: "gen go NAME", Short: "Writes a typed Go client for a service, or for those of a file", Args: cobra.ExactArgs(2)}
	packageName := command.Flags().String("package", "", "the package's name (default: NAME and client)")
	sendsNulls := command.Flags().Bool("nulls", false, "let the client send a null for the nillable inputs of a WSDL's operations")
	command.PreRun = func(*cobra.Command, []string) { from.isOffline = true }
	command.RunE = from.withApp(func(_ *cobra.Command, app *App, args []string) error {
		if args[0] != "go" {
			return fmt.Errorf("gen writes only go; for %s, give a route's ?openapi or ?wsdl to a generator", args[0])
		}
		return cli.GenerateGo(os.Stdout, app.gateway.Catalog.Snapshot(), args[1], *packageName, *sendsNulls)
	})
	return command
}

func inspectCommand(from *source) *cobra.Command {
	var wanted cli.Inspect
	command := &cobra.Command{
		Use:   "inspect [--login SERVICE [name=value]...] URL-or-FILE [REFERENCE]",
		Short: "Shows a page's tables and forms, or what a reference selects",
	}
	command.Flags().BoolVar(&wanted.Draft, "widl", false, "write a WIDL definition to start from")
	command.Flags().StringVar(&wanted.URL, "url", "", "where a file came from")
	command.Flags().StringVar(&wanted.Login, "login", "", "a service that logs in first, and is given each name=value")

	loggedIn := from.withApp(func(command *cobra.Command, app *App, _ []string) error {
		wanted.Gateway = app.gateway
		wanted.Transport = app.gateway.Catalog.Config().Transport
		return wanted.Run(command.Context(), os.Stdout)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := wanted.SetArguments(args); err != nil {
			return err
		}
		if wanted.Login != "" {
			from.writesDraft = wanted.Draft
			return loggedIn(command, args)
		}
		// The definitions are not loaded, since a broken one may be why this is run.
		app, ctx, err := from.read()
		if err != nil {
			return err
		}
		wanted.Transport, err = loadUpstreams(ctx, app.Upstreams)
		if err != nil {
			return err
		}
		return wanted.Run(command.Context(), os.Stdout)
	}
	return command
}

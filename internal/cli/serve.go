package cli

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heed-np/heed/internal/serve"
)

func (a *app) serveCommand() *cobra.Command {
	var (
		options           serve.Options
		listen, tokenFile string
		quiet             bool
	)
	cmd := &cobra.Command{
		Use:   "serve MODEL [--listen 127.0.0.1:8080]",
		Short: "Answer HTTP requests, with a page to use the model from",
		Long: `Serve answers POST /v1/predict, /v1/sample, /v1/when, /v1/explain and /v1/suggest as the commands would.
/openapi.json describes them, and / is a page on which to enter readings and save predictions.

On any address but loopback it needs a token, from --token-file or the variable HEED_TOKEN, which
callers send as "Authorization: Bearer TOKEN". It logs to standard error, in JSON.`,
		Example: `  heed serve wear.heed
  heed serve wear.heed --listen :8080 --token-file token.txt`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, _, err := net.SplitHostPort(listen)
			if err != nil {
				return usagef("--listen takes HOST:PORT, as in 127.0.0.1:8080")
			}
			if options.Token, err = readToken(tokenFile); err != nil {
				return err
			}
			if options.AnyHost = !serve.IsLoopback(host); options.AnyHost && options.Token == "" {
				return usagef("other machines could reach %s, so it needs a token; set HEED_TOKEN or pass --token-file", listen)
			}
			level := slog.LevelInfo
			if quiet {
				level = slog.LevelWarn
			}
			options.Log = slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
			options.Seed, options.Threads = a.seed, a.threads
			return a.serve(cmd, args[0], listen, options)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&listen, "listen", "127.0.0.1:8080", "listen on `HOST:PORT`; port 0 takes any that is free")
	flags.StringVar(&tokenFile, "token-file", "", "the `FILE` that holds the token (default: the variable HEED_TOKEN)")
	flags.StringSliceVar(&options.Hosts, "allow-host", nil, "on loopback, also answer to these `NAMES`, as behind a proxy")
	flags.BoolVar(&quiet, "quiet", false, "log only the requests that fail")
	return cmd
}

func readToken(path string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv("HEED_TOKEN")), nil
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		err = fmt.Errorf("%s must hold the token, on one line", path)
	}
	return token, err
}

func (a *app) serve(cmd *cobra.Command, modelPath, listen string, options serve.Options) error {
	m, err := a.loadModel(modelPath)
	if err != nil {
		return err
	}
	server, err := serve.New(m, options)
	if err != nil {
		return err
	}
	ctx := interruptible(cmd)
	l, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	debug.SetGCPercent(lazyGCPercent)
	limitMemory(workBytes + server.RequestBytes())
	printf(a.stdout, "Serving %s at http://%s/\n", modelPath, l.Addr())
	return server.Serve(ctx, l)
}

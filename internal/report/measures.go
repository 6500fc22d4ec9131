package report

import "github.com/heed-np/heed"

// A Measure is a score, with its name for people and its key for programs.
type Measure struct {
	Name, Key string
	heed.Estimate
}

// Measures returns the scores that apply to an output: the log score, then the one that ranks models, and last
// the error that baselines have too. For labels the last two are one.
func Measures(s heed.Scores) []Measure {
	switch {
	case s.RPS != nil:
		return []Measure{{"log loss", "log_loss", *s.LogLoss}, {"RPS", "rps", *s.RPS}}
	case s.Brier != nil:
		return []Measure{{"log loss", "log_loss", *s.LogLoss}, {"Brier score", "brier", *s.Brier}}
	}
	return []Measure{{"log-lik", "loglik", s.LogLik}, {"CRPS", "crps", s.CRPS}, {"RMSE", "rmse", s.RMSE}}
}

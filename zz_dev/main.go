package main

import ("context";"encoding/json";"fmt";"math";"os";"strconv";"syscall";"github.com/heed-np/heed";"github.com/heed-np/heed/table")

func cpu() float64 { var r syscall.Rusage; syscall.Getrusage(0,&r); return float64(r.Utime.Sec)+float64(r.Utime.Usec)/1e6 }
func main() {
	sum := 0.0
	for _, name := range os.Args[1:] {
		dir := "/work/shared/data/tables/"+name
		var r struct{ Task, Y, Forecast string; X, Categorical []string }
		b,_ := os.ReadFile(dir+"/columns.json"); json.Unmarshal(b,&r)
		t,_ := table.Read(dir+"/train.csv")
		cfg := heed.Config{Task: []string{r.Task}, X: r.X, Y: []string{r.Y}, Forecast: r.Forecast, Categorical: r.Categorical, Model: os.Getenv("MODEL")}
		cfg.Steps,_ = strconv.Atoi(os.Getenv("STEPS")); cfg.Ensemble,_ = strconv.Atoi(os.Getenv("ENS"))
		seed,_ := strconv.Atoi(os.Getenv("SEED")); cfg.Seed = uint64(seed)
		if wd := os.Getenv("WD"); wd != "" { v,_ := strconv.ParseFloat(wd,64); cfg.Optimiser = func(o *heed.Optimiser){o.WeightDecay=v} }
		c0 := cpu()
		m, err := heed.Train(context.Background(), t, cfg)
		if err != nil { panic(err) }
		d := m.Describe(); o := d.Scores.Outputs[0]
		s := o.FillingIn; if s == nil { s = o.Forecasting }
		share := 0.0
		for _, k := range d.Members { if k.Network.Name=="mixed" { share += k.Share } }
		fmt.Printf("%-13s %-6s crps %.5g ll %.4f rmse %.4g | none %.5g | mixed %.1f steps %d cpu %.0fs\n", name, d.Y[0].Reading, s.CRPS.Value, s.LogLik.Value, s.RMSE.Value, o.ByContext[0].CRPS.Value, share, d.Training.Steps, cpu()-c0)
		sum += math.Log(s.CRPS.Value)
	}
	fmt.Printf("geo %.5f\n", math.Exp(sum/float64(len(os.Args)-1)))
}

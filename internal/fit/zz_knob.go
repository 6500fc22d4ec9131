package fit
import ("os";"fmt";"github.com/heed-np/heed/internal/score";"strconv")
func knob(n string, d float64) float64 { if v, err := strconv.ParseFloat(os.Getenv(n),64); err==nil {return v}; return d }

var zzsteps = map[string]int{}
func zzbest(k *kind, r *run) { zzsteps[k.networks[0].Settings.Name] = r.Step }
func zzcal(r *run, c *score.Calibration) { if knob("V",0) > 0 { fmt.Printf("   cal %.2f %.2f %.2f best %v of %d\n", c.Scale(0), c.Scale(5), c.Scale(15), zzsteps, r.Planned) }; if knob("NOCAL",0)>0 { c.LogScale, c.Trend = 0,0 } }

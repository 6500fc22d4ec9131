package serve

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func TestThePageSendsEveryKindOfCellInWholeRows(t *testing.T) {
	b := openModel(t, ward())
	b.enter("#constants input", "50")
	b.paste(cell("day", 1), "0\t\t0.4\t<b>\ttrue\t2\t0.5\n1\t\t\tmild\tfalse\t1\t≤0.2\n2\t2\t\t\t\t\t\n")
	b.awaitRows("0||0.4|<b>|true|2|0.5 1|||mild|false|1|<0.2 2|2|||||")
	b.enter("#point input", "3")
	want := predictions(t, ward(), "day,age,dose,lab,pain,sick,falls,level,flag\n0,50,,0.4,<b>,true,2,0.5,\n1,50,,,mild,false,1,<0.2,\n2,50,2,,,,,,\n", "day,age\n3,50\n")
	b.awaitMedian("level", want)
	chance := must(must(want.Column("sick_p_true")).Floats(table.Format{Kind: table.Number}))[0]
	b.awaitText("#answer", fmt.Sprintf(`<b> \(.*true \(%.0f%%\).*falls is about \d \(90%%: \d to \d\)`, math.Round(100*chance)))
	b.awaitCount(".chance", 3)
	b.awaitText("#why", "Chance that pain is")
	b.checkSound()

	b.choose("#up", "level")
	b.awaitCount("polygon.reading, .event", 2)
	b.checkSound()
}

func TestAxesFitDatesAfterTraining(t *testing.T) {
	b := openModel(t, growth())
	b.paste("body", "2025-06-01\t3.5\n2025-06-02\t3.9\n2025-06-04\t4.2\n")
	b.awaitCount(".reading", 3)
	b.awaitText("#chart", "2025-06-")
	b.await(`!chart.textContent.includes("2024")`)
	b.checkSound()
}

func TestASeriesGoesOnByItsCalendar(t *testing.T) {
	text := "month,sold\n"
	for month := range 48 {
		text += fmt.Sprintf("%d-%02d-01,%.1f\n", 2020+month/12, month%12+1, 100+float64(month*(1+month%3))/7)
	}
	m := must(heed.Train(t.Context(), csv(text), heed.Config{X: []string{"month"}, Y: []string{"sold"}, Horizon: 6, Steps: 5, Ensemble: 1}))
	b := openModel(t, m)
	b.upload("#file", text)
	b.awaitText("#answer", "At month 2024-01-01, from 48 readings")
	at := must(must(m.Horizon(csv(text), 6)).Table())
	want, _, err := m.Predict(t.Context(), csv(text), at, heed.PredictOptions{Quantiles: []float64{0.05, 0.25, 0.5, 0.75, 0.95}})
	if got := b.download("predictions.csv", func() { b.click("#save-predictions") }); got != string(must(encodeFile(must(want, err).Columns(), "csv"))) {
		t.Errorf("the forecasts are\n%s", got)
	}
	b.checkSound()
}

func TestManyInputsLongLabelsAndAWildTrainingValue(t *testing.T) {
	const product = "A product with a name that is far wider than any phone, number %d of the range"
	rng, text := rand.New(rand.NewPCG(7, 8)), "shop,sale,rain,share,price,product,size,sold\n"
	for row := range 400 {
		text += fmt.Sprintf("%d,%d,%d,%v,%v,%q,%s,%.2f\n", row/20, rng.IntN(2), row%3/2, 0.1*float64(1+row%9), rng.Float64(),
			fmt.Sprintf(product, row%40), []string{"S", "L"}[rng.IntN(2)], 20+5*rng.Float64()+4000*float64(row/399))
	}
	cfg := heed.Config{Task: []string{"shop"}, X: []string{"sale", "rain", "share", "price", "product"}, Y: []string{"sold", "size"}, Model: "mixed", Steps: 20, Ensemble: 1}
	b := openModel(t, must(heed.Train(t.Context(), csv(text), cfg)))
	b.await(`across.value === "share" && /^[01] 0 0\.5 0\.\d{1,3}$/.test([...point.querySelectorAll("input")].map(input => input.value).join(" "))`)
	b.paste("body", "share\tsold\n0.2\t21\n0.5\t24\n0.8\t22\n")
	b.awaitCount(".reading", 3)
	b.await(`{ const ys = [...chart.querySelectorAll(".reading")].map(dot => dot.cy.baseVal.value); Math.max(...ys) - Math.min(...ys) > 10 }`)

	b.choose("#across", "product")
	for _, view := range [][2]string{{"sold", ".median"}, {"size", ".chance"}} {
		b.choose("#up", view[0])
		b.awaitCount(view[1], 40)
		b.await(`new Set([...chart.children].filter(name => /number \d+ of/.test(name.textContent) && name.scrollWidth <= chart.clientWidth).map(name => name.textContent)).size === 40`)
		b.checkSound()
	}
	b.do(chromedp.MouseClickXY(b.place(".track", 0, 0.5, 0.5)))
	b.awaitText("#answer", fmt.Sprintf(product, 0))
}

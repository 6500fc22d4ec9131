package schema

// Select returns a copy of some rows.
func (v *Values) Select(rows []int32) *Values {
	return &Values{X: selectRows(v.X, rows), Y: selectRows(v.Y, rows), Past: selectRows(v.Past, rows), Events: selectRows(v.Events, rows), Sides: selectRows(v.Sides, rows)}
}

func selectRows[T any](columns [][]T, rows []int32) (selected [][]T) {
	for _, column := range columns {
		var own []T
		for i := 0; column != nil && i < len(rows); i++ {
			own = append(own, column[rows[i]])
		}
		selected = append(selected, own)
	}
	return selected
}

package model

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/heed-np/heed/internal/nn"
)

// ourNames turns the authors' tensor names into ours.
var ourNames = strings.NewReplacer(
	"_deterministic_encoder._attention._layers", "embed",
	"_deterministic_encoder._attention.weights_k_1", "prior.0",
	"_deterministic_encoder._attention.weights_k_2", "prior.1",
	"_deterministic_encoder._attention.weights_q", "heads.query",
	"_deterministic_encoder._attention.weights_k", "heads.key",
	"_deterministic_encoder._attention.weights_v", "heads.value",
	"_deterministic_encoder._layers", "values.net",
	"_deterministic_encoder._last_layer", "value",
	"_stochastic_encoder._layers", "global.points.net",
	"_stochastic_encoder.hidden_to_mu", "global.aggregate.mean",
	"_stochastic_encoder.hidden_to_sigma", "global.aggregate.sd",
	"_decoder._layers.0.weight", "decoder.z decoder.r decoder.x",
	"_decoder._layers.0.bias", "decoder.bias",
	"_decoder._layers.1", "decoder.net.0",
	"_decoder._layers.2", "decoder.net.1",
	"_decoder.hidden_to_mu", "decoder.net.2",
	"_decoder.hidden_to_sigma", "decoder.net.2",
)

// ReadReleased returns the weights of a layout from a safetensors file of the paper's authors' tensors.
func ReadReleased(layout nn.Layout, file []byte) ([]float32, error) {
	tensors, err := safetensors.Deserialize(file)
	if err != nil {
		return nil, err
	}
	weights, filled := make([]float32, layout.Size), make([]bool, layout.Size)
	for _, tensor := range tensors.Tensors() {
		places, data := releasedPlaces(layout, tensor), tensor.TensorView.Data()
		if tensor.TensorView.DType() != safetensors.F32 || len(data) != 4*len(places) {
			return nil, fmt.Errorf("the tensor %q has no place in the network, or is not of float32", tensor.Name)
		}
		for i, place := range places {
			weights[place], filled[place] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])), true
		}
	}
	for _, p := range layout.Params {
		if p.Rows > 0 && (!filled[p.Offset] || !filled[p.Offset+p.Cols-1]) {
			return nil, fmt.Errorf("no tensor gives the weights of %s", p.Name)
		}
	}
	return weights, nil
}

// releasedPlaces returns where in our buffer each element of one of their tensors belongs, or nil.
func releasedPlaces(layout nn.Layout, tensor safetensors.NamedTensorView) (places []int) {
	shape := append(slices.Clone(tensor.TensorView.Shape()), 1, 1)
	outputs, inputs, firstColumn := int(shape[0]), int(shape[1]), 0
	if strings.HasPrefix(tensor.Name, "_decoder.hidden_to_sigma") {
		firstColumn = outputs
	}
	var rowStarts []int
	for _, p := range layout.Params {
		if slices.Contains(strings.Fields(ourNames.Replace(tensor.Name)), p.Name) && firstColumn+outputs <= p.Cols {
			for row := range p.Rows {
				rowStarts = append(rowStarts, p.Offset+row*p.Cols+firstColumn)
			}
		}
	}
	for output := 0; output < outputs && 0 < inputs && inputs <= len(rowStarts); output++ {
		for _, start := range rowStarts[:inputs] {
			places = append(places, start+output)
		}
	}
	return places
}

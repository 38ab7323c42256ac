// Classify raw RGB frames from standard input with a model that terralabel exported as ONNX.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::fprintf(stderr, "Usage: classify MODEL WIDTH HEIGHT < FRAMES\n");
    return 2;
  }
  Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  Ort::Session model(environment, argv[1], options);

  // The names of the classes, as a JSON list in the order of the probabilities.
  Ort::AllocatorWithDefaultOptions allocator;
  auto names = model.GetModelMetadata().LookupCustomMetadataMapAllocated("classes", allocator);
  if (names) std::puts(names.get());

  // The tensor reads the frame where it lies: row by row, with red, green and blue for each pixel.
  const int64_t shape[] = {std::stoi(argv[3]), std::stoi(argv[2]), 3};
  std::vector<uint8_t> frame(shape[0] * shape[1] * shape[2]);
  auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  auto image = Ort::Value::CreateTensor(memory, frame.data(), frame.size(), shape, 3);
  const char* inputs[] = {"image"};
  const char* outputs[] = {"probabilities", "unfamiliar"};

  while (std::fread(frame.data(), frame.size(), 1, stdin) == 1) {
    auto answer = model.Run(Ort::RunOptions(), inputs, &image, 1, outputs, 2);
    const auto sizes = answer[0].GetTensorTypeAndShapeInfo().GetShape();
    // A model of regions answers for every pixel. Here, take the one in the middle.
    const int64_t pixel = sizes.size() == 1 ? 0 : shape[0] / 2 * shape[1] + shape[1] / 2;
    const float* probabilities = answer[0].GetTensorData<float>() + pixel * sizes.back();
    const float* best = std::max_element(probabilities, probabilities + sizes.back());
    const bool unfamiliar = answer[1].GetTensorData<bool>()[pixel];
    std::printf("%td %.3f%s\n", best - probabilities, *best, unfamiliar ? " unfamiliar" : "");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

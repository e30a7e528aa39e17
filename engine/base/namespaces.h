#pragma once

// Each part has a namespace, and base/, types/ and storage/ are `ndc` itself. A part imports only
// the parts in whose notation it is written, and qualifies the names of any other.

namespace ndc {

namespace parser {}
namespace io {}
namespace parallel {}
namespace ops {}

namespace graph {
using namespace ops;
}
namespace plan {
using namespace graph;
}
namespace cpu {
using namespace plan;
}
namespace jit {
using namespace plan;
}
namespace device {
using namespace plan;
}
namespace exec {
using namespace plan;
}
namespace algorithms {
using namespace graph;
}
namespace interpreter {
using namespace graph;
using namespace parser;
}  // namespace interpreter
namespace library {
using namespace algorithms;
using namespace interpreter;
}  // namespace library
namespace cli {
using namespace interpreter;
}

}  // namespace ndc

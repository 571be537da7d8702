// Where a failing cast's mismatches lie on the number line, as inline SVG.
#pragma once

#include "reports/markup.hpp"
#include "reports/result.hpp"

namespace castcheck::html {

// Each sign has a drawing of its own, so that a narrow page can stack the two. Places are in
// percent of a drawing's width and heights in pixels, so the text keeps its size at any width.
Markup plot(const Result& result);

}  // namespace castcheck::html

/* Writing the attributes that dimensions.h reads. */
#pragma once

#include "dialect/stablehlo/dimensions.h"

/* A field of a record of dimension numbers, which leaves out an empty list. */
static inline const Attribute *axes_attribute(Context *cx, Dims axes)
{
    return axes.count ? attribute_dims(cx, axes) : NULL;
}

/* Low and high amounts as the attribute of a convolution or a window. */
const Attribute *padding_attribute(Context *cx, Dims low, Dims high);
/* All of a convolution's. The window's sizes are not among them. */
const Attribute *convolution_attributes(Context *cx, const ConvolutionDimensions *layout);

/* The least padding, low and high together, with which a window of `span` taps takes size / stride places, rounded up.
 */
static inline int64_t same_padding(int64_t size, int64_t span, int64_t stride, int64_t dilation)
{
    return max64((divide_up(size, stride) - 1) * stride + (span - 1) * dilation + 1 - size, 0);
}

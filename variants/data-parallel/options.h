#pragma once

enum { OPTION_DEVICE, OPTION_OVERLAP };

# For tests in other languages, which run the programs that `build` makes.

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk

export APPLYD_BIN := $(TARGET_DIR)/debug/applyd
export APPLYD_CONTROL_PLANE_BIN := $(TARGET_DIR)/debug/control-plane

/* The former home of these declarations. Include the headers below instead. */
#pragma once

#include "storage/catalog/selecting.h"
#include "storage/catalog/transaction.h"
#include "storage/disk/log.h"

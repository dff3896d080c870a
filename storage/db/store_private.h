/* The former home of these declarations. Include the headers below instead. */
#pragma once

#include "storage/catalog/damage.h"
#include "storage/catalog/decoded.h"
#include "storage/catalog/originals.h"
#include "storage/catalog/removals.h"
#include "storage/catalog/shared_sql.h"
#include "storage/catalog/transaction.h"
#include "storage/disk/log.h"
